#!/usr/bin/env python
"""The same as `pairgora manage`."""

import sys

from pairgora_client.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "manage")
    main()
