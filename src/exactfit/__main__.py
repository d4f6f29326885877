"""``python -m exactfit``."""

from exactfit.cli import main

if __name__ == "__main__":
    main()
