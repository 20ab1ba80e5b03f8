"""A table of what each program writes. A program that is not in it is allowed."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goaltui.guard.safety.placeholders import join
from goaltui.guard.safety.touches import Access, Touch
from goaltui.guard.shell.options import Arguments, split_arguments

NONE, ALL, FIRST, SECOND = slice(0), slice(None), slice(1), slice(1, 2)
LAST, BUT_FIRST, BUT_LAST = slice(-1, None), slice(1, None), slice(-1)

_REMOTE = re.compile(r"[\w@.-]{2,}:")
_SWITCH = re.compile(r"^/(\w++)(?::.*)?$")


class Rule(NamedTuple):
    """One access that a program makes. Lists of options are separated by spaces."""

    access: Access = Access.WRITE
    operands: slice = NONE
    """The operands that name its paths. With `LAST`, the others are the sources."""
    options: str = ""
    """The options whose values name its paths."""
    default: str = ""
    """The path if no operand or option gives one."""
    when: str = ""
    also: str = ""
    unless: str = ""
    """The rule needs one option of `when` and one of `also`, if set, and none of `unless`."""
    below: str = ""
    """The rule applies to this name inside the path."""


class Program:
    def __init__(
        self,
        *rules: Rule,
        valued: str = "",
        inert: str = "",
        into: str = "",
        dashless: bool = False,
        remote: bool = False,
        clusters: bool = True,
        slashes: bool = False,
    ) -> None:
        """`valued` lists the other options that take a value, and `inert` those that stop it writing.

        `into` lists the options that name the destination folder, in place of the last operand.
        With `dashless`, options look like `tar xf` or `dd of=x`. With `remote`, `host:path` is elsewhere.
        Without `clusters`, a word such as `-count=1` is one option. With `slashes`, `/MIR` is `--mir`.
        """
        self.rules = rules
        self.valued = frozenset(" ".join([valued, into, *(rule.options for rule in rules)]).split())
        self.inert = ("--help", "--version", "--dry-run", *inert.split())
        self.into = into.split()
        self.dashless = dashless
        self.remote = remote
        self.clusters = clusters
        self.slashes = slashes

    def touches(self, words: Sequence[str]) -> Iterator[Touch]:
        if self.slashes:
            words = [_SWITCH.sub(lambda found: f"--{found[1].lower()}", word) for word in words]
        if self.dashless:
            words = [
                f"-{word}" if "=" in word[:4] or (index == 0 and word.isalpha()) else word
                for index, word in enumerate(words)
            ]
        split = split_arguments(words, self.valued, clusters=self.clusters)
        operands = [*split.operands, *(join(folder, "") for folder in split.values(*self.into))]
        arguments = Arguments(split.options, tuple(filter(None, operands)))  # BSD has `sed -i ''`.
        if not arguments.has(*self.inert):
            for rule in self.rules:
                yield from self._apply(rule, arguments)

    def _apply(self, rule: Rule, arguments: Arguments) -> Iterator[Touch]:
        needs = [options.split() for options in (rule.when, rule.also) if options]
        if arguments.has(*rule.unless.split()) or not all(arguments.has(*options) for options in needs):
            return
        paths, sources = arguments.operands[rule.operands], arguments.operands[:-1]
        if rule.operands != LAST or not sources:
            sources = ()
            paths = () if rule.operands == LAST and rule.default else paths
        destination = arguments.operands[-1] if paths and rule.operands == BUT_LAST else ""
        for path in [*paths, *arguments.values(*rule.options.split())] or [rule.default]:
            if path not in ("", "-") and not (self.remote and _REMOTE.match(path)):
                yield Touch(rule.access, join(path, rule.below) if rule.below else path, sources, destination)


WRITE, LINK, DELETE, WIPE, MOVE = Access.WRITE, Access.LINK, Access.DELETE, Access.WIPE, Access.MOVE

_TARGET = "-t --target-directory"
_OUTPUT = Rule(options="-o --output")
_SED_SCRIPT = "-e --expression -f --file"
_BARE_MODE = "--reference -r -w -x"
_TAR_WRITES = "-c --create -r --append -u --update --delete"

# A key lists names. A dot marks a subcommand, as in `go.build`.
_TABLE: dict[str, Program] = {
    # Files
    "rm zf_rm": Program(Rule(WIPE, ALL, when="-r -R --recursive"), Rule(DELETE, ALL)),
    "rmdir unlink": Program(Rule(DELETE, ALL)),
    "rimraf del-cli trash trash-put": Program(Rule(WIPE, ALL)),
    "shred srm": Program(Rule(DELETE, ALL), valued="-n -s --iterations --size"),
    "cp": Program(Rule(WRITE, LAST), valued="-S --suffix", into=_TARGET),
    "mv zf_mv": Program(Rule(WRITE, LAST), Rule(MOVE, BUT_LAST), valued="-S --suffix", into=_TARGET),
    "install": Program(
        Rule(WRITE, LAST),
        Rule(WRITE, ALL, when="-d --directory"),
        valued="-m -o -g --mode --owner --group",
        into=_TARGET,
    ),
    "ln link": Program(Rule(LINK, LAST, default="."), into=_TARGET),
    "ditto": Program(Rule(WRITE, LAST)),
    "rename": Program(Rule(MOVE, BUT_FIRST), inert="-n"),
    "mkdir mkfifo": Program(Rule(WRITE, ALL), valued="-m --mode"),
    "mknod": Program(Rule(WRITE, FIRST), valued="-m"),
    "touch": Program(Rule(WRITE, ALL), valued="-d -t -r --date --reference"),
    "tee sponge": Program(Rule(WRITE, ALL)),
    "truncate fallocate": Program(Rule(WRITE, ALL), valued="-s -r -l -o --size --reference --length"),
    "chmod chown chgrp chattr chflags": Program(
        Rule(WRITE, BUT_FIRST), Rule(WRITE, ALL, when=f"{_BARE_MODE} -i")
    ),
    "setfacl": Program(Rule(WRITE, ALL), valued="-m -x -M -X"),
    "dd": Program(Rule(options="-of"), valued="-if -bs", dashless=True),
    "split csplit": Program(Rule(WRITE, SECOND), valued="-a -b -C -l -n -t"),
    "rsync": Program(
        Rule(WRITE, LAST),
        Rule(WIPE, LAST, when="--delete --del --delete-after --delete-before --delete-during", below="*"),
        Rule(DELETE, BUT_LAST, when="--remove-source-files"),
        valued="-e -f --rsh --filter --exclude --include --exclude-from --include-from --files-from --chown "
        "--chmod --bwlimit --port --timeout --link-dest --max-size --min-size --rsync-path --suffix",
        inert="-n --list-only",
        remote=True,
    ),
    "scp": Program(Rule(WRITE, LAST), valued="-i -P -o -F -J -l -c", remote=True),
    # Editors
    "sed": Program(
        Rule(WRITE, BUT_FIRST, when="-i --in-place", unless=_SED_SCRIPT),
        Rule(WRITE, ALL, when="-i --in-place", also=_SED_SCRIPT),
        valued=_SED_SCRIPT,
    ),
    "perl ruby": Program(Rule(WRITE, ALL, when="-i"), valued="-e -E -I -M"),
    "awk": Program(Rule(WRITE, BUT_FIRST, when="-i"), valued="-i -v -F"),
    "yq": Program(Rule(WRITE, LAST, when="-i --inplace")),
    "sd": Program(Rule(WRITE, slice(2, None)), inert="-p --preview"),
    "ed ex vi vim nvim nano sudoedit dos2unix unix2dos": Program(
        Rule(WRITE, ALL), valued="-c -u -S", inert="-R"
    ),
    "patch": Program(
        Rule(WRITE, FIRST, options="-d --directory -o --output", default="."),
        valued="-i -p -F --input",
    ),
    "prettier gofmt goimports shfmt": Program(Rule(WRITE, ALL, when="-w --write"), valued="--config"),
    "eslint ruff.check": Program(Rule(WRITE, ALL, when="--fix"), valued="-c --config"),
    "clang-format autopep8 yapf": Program(Rule(WRITE, ALL, when="-i --in-place")),
    "black isort rustfmt ruff.format": Program(Rule(WRITE, ALL), valued="--config", inert="--check --diff"),
    "sort": Program(_OUTPUT, valued="-k -t"),
    "uniq": Program(Rule(WRITE, SECOND), valued="-f -s -w"),
    # Archives
    "tar bsdtar": Program(
        Rule(options="-f --file", when=_TAR_WRITES),
        Rule(options="-C --directory", default=".", when="-x --extract --get", unless="-O --to-stdout"),
        Rule(WIPE, ALL, when="--remove-files"),
        valued="-T -X -I --exclude",
        dashless=True,
    ),
    "unzip": Program(Rule(options="-d", default="."), valued="-P", inert="-l -t -p -c -v -Z"),
    "zip": Program(
        Rule(WRITE, FIRST), Rule(WIPE, BUT_FIRST, when="-m --move"), valued="-x -i -P", inert="-sf"
    ),
    "gzip gunzip bzip2 bunzip2 xz unxz pigz lz4": Program(
        Rule(WRITE, ALL),
        valued="-S -T -p",
        inert="-c -t -l --stdout --test --list",
    ),
    "zstd unzstd": Program(Rule(WRITE, ALL, unless="-o"), _OUTPUT, inert="-c -t -l --stdout --test --list"),
    "7z.x 7z.e 7za.x": Program(Rule(options="-o", default=".")),
    "7z.a 7za.a": Program(Rule(WRITE, FIRST)),
    "unrar.x unrar.e": Program(Rule(WRITE, LAST, default=".")),
    "jar": Program(
        Rule(options="-f --file", when="-c -u --create"),
        Rule(default=".", when="-x --extract"),
        dashless=True,
    ),
    "dpkg-deb dpkg": Program(Rule(WRITE, SECOND, when="-x -X --extract")),
    "cpio": Program(
        Rule(options="-D --directory", default=".", when="-i"), Rule(WRITE, FIRST, when="-p"), inert="-t"
    ),
    # Downloads
    "curl": Program(
        Rule(options="-o --output -D --dump-header -c --cookie-jar"),
        Rule(options="--output-dir", default=".", when="-O --remote-name --output-dir"),
        valued="-H -d -X -u -A -e -w -F -T -b -m -x -K --header --data --data-raw --data-binary",
    ),
    "wget": Program(
        Rule(options="-O --output-document -o --output-file -a"),
        Rule(options="-P --directory-prefix", default=".", unless="-O --output-document"),
        valued="-T -t -U -i -e",
        inert="--spider",
    ),
    "aria2c": Program(Rule(options="-d --dir", default=".")),
    "gh.repo.clone hg.clone svn.checkout svn.co svn.export": Program(
        Rule(WRITE, SECOND, default="."), valued="-r"
    ),
    "gh.release.download gh.run.download": Program(Rule(options="-D --dir -O --output", default=".")),
    "hf.download huggingface-cli.download": Program(Rule(options="--local-dir")),
    "aws.s3.cp aws.s3.sync rclone.copy rclone.sync": Program(Rule(WRITE, SECOND), remote=True),
    "gsutil.cp gsutil.rsync": Program(Rule(WRITE, LAST), remote=True),
    # Devices
    "mkfs mke2fs mkswap newfs wipefs blkdiscard": Program(Rule(WRITE, ALL), valued="-t -L"),
    "fdisk sfdisk gdisk sgdisk parted": Program(Rule(WRITE, FIRST), inert="-l --list -p --print"),
    "cryptsetup.luksFormat cryptsetup.erase nvme.format pvcreate pvremove": Program(Rule(WRITE, FIRST)),
    # macOS
    "xattr": Program(Rule(WRITE, LAST, when="-w -d -c")),
    "plutil": Program(
        Rule(WRITE, LAST, when="-replace -insert -remove -convert", unless="-o"), _OUTPUT, clusters=False
    ),
    # Windows
    "robocopy": Program(
        Rule(WRITE, SECOND),
        Rule(WIPE, SECOND, when="--mir --purge", below="*"),
        Rule(WIPE, FIRST, when="--mov --move"),
        inert="--l",
        slashes=True,
    ),
    "xcopy": Program(Rule(WRITE, SECOND), inert="--l", slashes=True),
    "mklink": Program(Rule(LINK, FIRST), slashes=True),
    "icacls": Program(
        Rule(WRITE, FIRST, when="--grant --deny --remove --reset --setowner --inheritance"), slashes=True
    ),
    "takeown": Program(Rule(options="--f"), slashes=True),
    # Tools that are told where to write
    "cc c++ gcc g++ clang clang++ rustc nvcc go.build go.test": Program(_OUTPUT, clusters=False),
    "pandoc gpg iconv base64 docker.save docker.export podman.save": Program(_OUTPUT),
    "pg_dump": Program(Rule(options="-f --file")),
    "ffmpeg convert magick": Program(Rule(WRITE, LAST), valued="-i", clusters=False),
    "cargo.new cargo.init uv.init": Program(Rule(WRITE, ALL), valued="--name --python"),
    "docker.cp docker.compose.cp podman.cp kubectl.cp": Program(Rule(WRITE, LAST), remote=True),
    "pip.install uv.pip.install pip.download": Program(
        Rule(options="-t --target -d --dest"), valued="-r -e -i -c"
    ),
    "venv virtualenv uv.venv": Program(Rule(WRITE, ALL), valued="-p --python --prompt"),
    "openssl": Program(Rule(options="-out -keyout"), clusters=False),
    "ssh-keygen": Program(Rule(options="-f"), valued="-t -b -C -N", inert="-l -y -F -e"),
    # git, apart from the ways in which it loses work
    "git.clone": Program(
        Rule(WRITE, SECOND, default="."),
        valued="-b -o -c -j --branch --origin --depth --config --jobs --reference --filter --shallow-since",
    ),
    "git.init": Program(Rule(Access.COMMIT, FIRST, default="."), valued="-b --initial-branch --template"),
    "git.mv": Program(Rule(WRITE, LAST), Rule(MOVE, BUT_LAST), inert="-n"),
    "git.rm": Program(Rule(WIPE, ALL, when="-r"), Rule(DELETE, ALL), inert="-n --cached"),
    "git.archive": Program(_OUTPUT),
    "git.diff git.log git.show": Program(Rule(options="--output")),
    "git.format-patch": Program(Rule(options="-o --output-directory", default="."), inert="--stdout"),
}

PROGRAMS = {name.replace(".", " "): program for names, program in _TABLE.items() for name in names.split()}
"""By name, or by name and subcommand, such as `go build`."""
