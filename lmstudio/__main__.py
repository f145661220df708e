import sys

from lmstudio.cli.main import main

sys.exit(main())
