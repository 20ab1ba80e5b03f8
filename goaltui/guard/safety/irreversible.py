"""Commands whose harm lies beyond the files, where no checkpoint can undo it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from goaltui.guard.safety.touches import Access, Harm, Touch
from goaltui.guard.shell.wrappers import program_name

_DATABASE = Harm(
    "it wipes data in a database, which no checkpoint can bring back",
    "Create a new database or table under another name, and use that.",
)
_VOLUME = Harm(
    "it removes a container's volume, whose data no checkpoint can bring back",
    "Stop or remove containers without their volumes, and use a new volume name for a fresh start.",
)
_CLOUD = Harm(
    "it destroys resources in a cloud, a cluster or a hosted service",
    "Show what would go with a plan or a dry run, and leave the real run to the user.",
)
_PUBLISH = Harm(
    "it publishes or withdraws a release, which can't be taken back",
    "Build or pack it locally, and leave publishing to the user.",
)
_MERGE = Harm("it merges a pull request", "Leave the pull request open for the user to merge.")
_SYSTEM = Harm(
    "it changes the machine's own settings, disks or power state",
    "Keep settings in the project, or in this shell's environment.",
)


class _Row(NamedTuple):
    harm: Harm
    programs: str
    """Names, separated by spaces."""
    operands: str = ""
    """A regular expression for the first operands. Empty fits any."""
    options: str = ""
    """A regular expression that one of the options must fit."""


_ENGINES = "docker podman nerdctl"
_DELETES = r"(\S+ ){0,4}?(delete|destroy|purge)(-batch)?"
_ROWS = [
    _Row(_DATABASE, "dropdb pg_dropcluster"),
    _Row(_DATABASE, "pg_restore", options="-c|--clean"),
    _Row(_DATABASE, "mongorestore", options="--drop"),
    _Row(_DATABASE, "mysqladmin mariadb-admin", "drop"),
    _Row(_DATABASE, "prisma", "migrate reset"),
    _Row(_DATABASE, "prisma", "db push", "--force-reset|--accept-data-loss"),
    _Row(_DATABASE, "rails rake", r"(\S+ )*db:(drop|reset|purge|truncate_all|migrate:reset)(:\w+)?"),
    _Row(_DATABASE, "manage.py django-admin", "flush|reset_db"),
    _Row(_DATABASE, "artisan", "migrate:(fresh|reset|refresh)|db:wipe"),
    _Row(_DATABASE, "alembic", "downgrade base"),
    _Row(_DATABASE, "supabase", "db reset"),
    _Row(_DATABASE, "flyway", "clean"),
    _Row(_DATABASE, "mix", r"ecto\.(drop|reset)"),
    _Row(_DATABASE, "dotnet", "ef database drop"),
    _Row(_DATABASE, "sequelize sequelize-cli typeorm sqlx diesel", "(db|schema):drop|database (drop|reset)"),
    _Row(_VOLUME, _ENGINES, "volume (rm|remove|prune)|system reset"),
    _Row(_VOLUME, _ENGINES, "system prune", "--volumes"),
    _Row(
        _VOLUME,
        f"{_ENGINES} docker-compose podman-compose",
        "(compose |container )?(down|rm)",
        r"-[fs]*v[fs]*|--volumes",
    ),
    _Row(_CLOUD, "terraform tofu terragrunt", "(run-all )?destroy|state rm|workspace delete"),
    _Row(_CLOUD, "terraform tofu terragrunt", "apply", "--?destroy"),
    _Row(_CLOUD, "pulumi cdk cdktf sam serverless sls", "destroy|down|delete|remove|stack rm"),
    # A pod's controller makes a new one, so deleting a pod is how it is restarted.
    _Row(_CLOUD, "kubectl oc", r"delete(?! (\S+ )?(po|pods?)\b)|drain"),
    _Row(_CLOUD, "kubectl oc", "delete", "--all|-A|--all-namespaces"),
    _Row(_CLOUD, "helm", "uninstall|delete|del|un"),
    _Row(_CLOUD, "aws", r"\S+ (delete|terminate|purge|batch-delete)-\S+|s3 (rm|rb)"),
    _Row(_CLOUD, "aws", "s3 sync", "--delete"),
    _Row(_CLOUD, "gcloud gsutil bq", r"(storage )?(rm|rb)"),
    _Row(_CLOUD, "rclone", "delete|purge"),
    _Row(_CLOUD, "gcloud az eksctl doctl hcloud fly flyctl wrangler kind minikube k3d", _DELETES),
    _Row(_CLOUD, "heroku firebase netlify", r"\w+:(\w+:)?(destroy|delete|reset|remove)|destroy"),
    _Row(_CLOUD, "vercel", r"(\w+ )?(rm|remove)"),
    _Row(_CLOUD, "gh glab", r"(repo|release|issue|secret|variable|gist) (delete|delete-asset)|repo archive"),
    _Row(_CLOUD, "gh glab", "api", "(-X|--method)=?DELETE"),
    _Row(_PUBLISH, "npm pnpm yarn bun lerna changeset", "(npm )?(publish|unpublish|deprecate)"),
    _Row(_PUBLISH, "cargo uv poetry pdm hatch flit rye deno jsr vsce ovsx", "publish|yank"),
    _Row(_PUBLISH, "twine", "upload"),
    _Row(_PUBLISH, "gem nuget dotnet helm choco", "(nuget )?(push|yank)|nuget delete"),
    _Row(_PUBLISH, "mvn mvnw", r"(\S+ )*(deploy|release:perform)"),
    _Row(_PUBLISH, "gradle gradlew", r"(\S+ )*(\S*:)?publish(?!\w*MavenLocal)\w*"),
    _Row(_PUBLISH, "dart flutter mix pod", r"pub publish|hex\.publish|trunk push"),
    _Row(_PUBLISH, _ENGINES, "(image |compose |manifest )?push"),
    _Row(_PUBLISH, _ENGINES, "(buildx )?(build|bake)", "--push"),
    _Row(_PUBLISH, "gh glab", "release create"),
    _Row(_PUBLISH, "publish-module publish-script publish-psresource"),
    _Row(_MERGE, "gh glab", "(pr|mr) (merge|accept)"),
    _Row(_MERGE, "gh", r"api \S*/pulls/\S+/merge", "(-X|--method)=?PUT"),
    _Row(_SYSTEM, "shutdown reboot poweroff halt stop-computer restart-computer"),
    _Row(_SYSTEM, "systemctl", "reboot|poweroff|halt|suspend|hibernate"),
    _Row(_SYSTEM, "crontab", options="-r"),
    _Row(_SYSTEM, "defaults", "write|delete"),
    _Row(_SYSTEM, "tmutil security", r"delete\S*"),
    _Row(_SYSTEM, "diskutil", r"(apfs )?(erase|zero|partition|delete|reformat|secureErase)\w*"),
    _Row(_SYSTEM, "setx diskpart format-volume clear-disk initialize-disk remove-partition clear-recyclebin"),
    _Row(_SYSTEM, "format format.com", "[a-z]:/?"),
    _Row(_SYSTEM, "reg", "add|delete|import|restore"),
    _Row(_SYSTEM, "sc vssadmin", "delete"),
    _Row(_SYSTEM, "schtasks bcdedit cipher", r"(\S+ )*/(create|delete\w*|change|set|w:\S*)"),
    _Row(_SYSTEM, "register-scheduledtask unregister-scheduledtask remove-localuser remove-service"),
    _Row(_SYSTEM, "set-service stop-service set-mppreference add-mppreference set-netfirewallprofile"),
    _Row(_SYSTEM, "wsl", options="--unregister"),
]
_ROWS_OF = {
    name: [row for row in _ROWS if name in row.programs.split()]
    for name in {name for row in _ROWS for name in row.programs.split()}
}
_CLOUD_CMDLET = re.compile(r"remove-(az|ec2|s3|rds|gce|gcs)\w+")

_DATABASE_CLIENTS = frozenset(
    {"psql", "pgcli", "mysql", "mariadb", "sqlcmd", "invoke-sqlcmd", "clickhouse-client", "cqlsh"}
    | {"cockroach", "mongo", "mongosh", "redis-cli", "valkey-cli"}
)
_FILE_DATABASES = frozenset({"sqlite3", "duckdb"})
_SQL_TEXT = re.compile(r"'[^']{0,999}'|-- [^\n]*")
_WIPES_DATA = re.compile(
    r"(?:^|;)\s{0,99}(?:drop\s++(?:database|schema|table|keyspace|owned)\b|truncate\s++[\w\"`\[]"
    r"|delete\s++from\s++[^\s;]++\s*+(?:;|\Z)|flush(?:all|db)\b)"
    r"|\.(?:dropDatabase|drop)\(\)|\.(?:deleteMany|remove)\(\s*+\{\s*+\}\s*+\)",
    re.IGNORECASE | re.MULTILINE,
)

# These run another program, named among their words, in a container, on a host or from a package.
_RUN_ELSEWHERE = frozenset({*_ENGINES.split(), "docker-compose", "podman-compose", "kubectl", "oc"})
_RUN_FIRST_WORD = frozenset({"python", "php", "ruby", "pnpm", "yarn", "bun"})
_INERT = re.compile(r"--help|--version|--dry-?run(?!=(none|false)).*|--preview-only")
_MAX_WORDS = 64


def irreversible_actions(name: str, words: Sequence[str], stdin: str) -> Iterator[Harm | Touch]:
    """Yields the lasting harm that a program does, itself or through a program that it runs elsewhere."""
    yield from _own_actions(name, words, stdin)
    if name in _RUN_FIRST_WORD and words:
        yield from _own_actions(program_name(words[0]), words[1:], stdin)
    elif name == "ssh" or (name in _RUN_ELSEWHERE and {"exec", "run"}.intersection(words)):
        for inner in (words, *(_rough_words(word) for word in words[:_MAX_WORDS] if " " in word)):
            for index, word in enumerate(inner[:_MAX_WORDS]):
                actions = _own_actions(program_name(word), inner[index + 1 :], stdin)
                yield from (harm for harm in actions if isinstance(harm, Harm) and harm is not _SYSTEM)


def _rough_words(command: str) -> list[str]:
    return [word.strip("'\"") for word in re.findall(r"""'[^']*+'|"[^"]*+"|[^\s;&|]++""", command[:4096])]


def _own_actions(name: str, words: Sequence[str], stdin: str) -> Iterator[Harm | Touch]:
    if name in _DATABASE_CLIENTS and _wipes_data([*words, stdin]):
        yield _DATABASE
    elif name in _FILE_DATABASES and _wipes_data([*words, stdin]):
        yield Touch(Access.WRITE, next((word for word in words if not word.startswith("-")), ""))
    elif _CLOUD_CMDLET.fullmatch(name):
        yield _CLOUD
    if name in _ROWS_OF and not any(map(_INERT.fullmatch, words)):
        words = [re.sub(r"\s", "_", word[:200]) for word in words[:_MAX_WORDS]]
        yield from (row.harm for row in _ROWS_OF[name] if _fits(row, words))


def _wipes_data(texts: Sequence[str]) -> bool:
    statements = (re.sub(r"\A(--\w+=|-[ceqQ](?=\w))", "", text) for text in texts)
    return any(_WIPES_DATA.search(_SQL_TEXT.sub("", text)) for text in statements)


def _fits(row: _Row, words: Sequence[str]) -> bool:
    pairs = map("=".join, pairwise(words))
    if row.options and not any(re.fullmatch(row.options, word) for word in (*words, *pairs)):
        return False
    pattern = re.compile(f"(?:{row.operands})(?: |$)", re.IGNORECASE)
    return not row.operands or any(map(pattern.match, _readings(words)))


def _readings(words: Sequence[str]) -> Iterator[str]:
    """Yields the operands, for each guess at how many of the first options take a value.

    In `kubectl -n prod delete ns a` the first operand is `delete`, and in `npm -g publish` it is `publish`.
    """
    operands = [index for index, word in enumerate(words) if not word.startswith(("-", "+"))]
    options = {index for index, word in enumerate(words) if word.startswith("-") and "=" not in word}
    values = [index for index in operands if index - 1 in options]
    for guess in range(len(values) + 1):
        yield " ".join(words[index] for index in operands if index not in values[:guess])
