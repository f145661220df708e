"""One package for each tab. They share state through the workspace, and nothing else."""
