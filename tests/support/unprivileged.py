"""`python unprivileged.py FOLDER... -- COMMAND...`: where the tests run as root, run a command as `nobody`.

The folders are within its reach, even if they lie in root's home. Nothing else there is, and nobody else sees a change.
"""

import os
import sys
from pathlib import Path

from roadstead.local.node.sandbox import linux

NOBODY = 65534


def without_root(*folders):
    """What to put before a command."""
    return [sys.executable, "-P", __file__, *map(str, folders), "--"] if os.geteuid() == 0 else []


def hand_over(folder):
    if os.geteuid() == 0:
        for path in (folder, *folder.rglob("*")):
            os.lchown(path, NOBODY, NOBODY)


def main(folders, command):
    linux.own_mounts()
    opened = {folder: os.open(folder, os.O_PATH) for folder in sorted(Path(each).resolve() for each in folders)}
    for folder, descriptor in opened.items():
        for parent in reversed(folder.parents):
            if parent.exists() and not parent.stat().st_mode & 1:
                linux.mount("tmpfs", str(parent), "mode=0755")
        if not folder.exists():
            folder.mkdir(parents=True)
            linux.bind(f"/proc/self/fd/{descriptor}", str(folder))
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    os.execv(command[0], command)


if __name__ == "__main__":
    split = sys.argv.index("--")
    main(sys.argv[1:split], sys.argv[split + 1 :])
