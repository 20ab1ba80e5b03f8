"""Small projects on disk."""

import os
import shutil
import stat
import subprocess
import time

from goaltui.guard.workspace.scan import REST_NANOSECONDS

ODD_NAMES = [
    "with space",
    "-dash",
    ":(top)magic",
    "star*[a]?",
    'quo"te',
    "back\\slash",
    "new\nline",
    "tab\tbed",
    "日本語/é.txt",
    "? mark",
    "trailing ",
    os.fsdecode(b"latin-\xe9"),
]


def git(folder, *arguments):
    settings = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"]
    options = [word for setting in settings for word in ("-c", setting)]
    return subprocess.run(["git", *options, *arguments], cwd=folder, check=True, capture_output=True).stdout


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)


def commit(folder, files=None):
    folder.mkdir(exist_ok=True)
    write(folder, files or {})
    git(folder, "init")
    git(folder, "add", "--force", ".")
    git(folder, "commit", "--allow-empty", "-m", "Work")


def make_large(file, size=10 * 2**20 + 1):
    with file.open("ab") as stream:
        stream.truncate(size)


def let_files_rest():
    time.sleep(REST_NANOSECONDS / 1e9 + 0.05)


def picture(folder):
    """Every file, those in `.git` included, with its kind and bytes."""
    files = {}
    for file in folder.rglob("*"):
        path = file.relative_to(folder).as_posix()
        if file.is_symlink():
            files[path] = ("link", os.fsencode(file.readlink()))
        elif file.is_file():
            files[path] = ("executable" if file.stat().st_mode & stat.S_IXUSR else "file", file.read_bytes())
    return files


def reasons(left_out):
    return {each.path: each.reason for each in left_out}


def scramble(folder, random):
    """Make one random change among few names, so that files, folders and links often swap."""
    file = folder.joinpath(*random.choices("abc", k=random.randint(1, 3)))
    for parent in reversed(file.relative_to(folder).parents[:-1]):
        if (folder / parent).is_symlink() or (folder / parent).is_file():
            (folder / parent).unlink()
    action = random.choice(["write", "write", "write", "delete", "link", "chmod"])
    if file.is_symlink() or (file.is_file() and action in ("delete", "link")):
        file.unlink()
    elif file.is_dir():
        shutil.rmtree(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    if action == "link":
        file.symlink_to(random.choice("abc"))
    elif action != "delete":
        file.write_text(random.choice("xyz"))
        file.chmod(0o755 if action == "chmod" else 0o644)
