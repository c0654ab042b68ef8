import sys

from pqrig.cli.main import main

sys.exit(main())
