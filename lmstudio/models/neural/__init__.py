"""What the families of networks share."""
