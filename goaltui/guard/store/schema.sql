CREATE TABLE goals (
    id        TEXT PRIMARY KEY,
    revision  INTEGER NOT NULL,          -- Rises with every write to any goal, so readers fetch only what changed.
    owner     TEXT NOT NULL DEFAULT '',  -- The host whose guard drives it.
    -- Copies of fields of `state`, to search by.
    session   TEXT NOT NULL,
    queue_key TEXT NOT NULL,
    status    TEXT NOT NULL,
    created   REAL NOT NULL,
    changed   REAL NOT NULL,
    deadline  REAL,
    state     TEXT NOT NULL              -- The whole goal as JSON, less the fields that have their default.
);
CREATE UNIQUE INDEX goals_by_revision ON goals (revision);
CREATE UNIQUE INDEX one_open_goal_a_session ON goals (session) WHERE status IN ('active', 'paused') AND session != '';
CREATE INDEX goals_by_session ON goals (session, created);
CREATE INDEX goals_by_status ON goals (status, changed);
CREATE INDEX goals_by_deadline ON goals (deadline) WHERE deadline IS NOT NULL;

CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
INSERT INTO counters VALUES ('revision', 0);

CREATE TABLE outbox (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    goal   TEXT NOT NULL,
    kind   TEXT NOT NULL,
    effect TEXT NOT NULL
);

CREATE TABLE decisions (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    time    REAL NOT NULL,
    goal    TEXT NOT NULL,
    session TEXT NOT NULL,
    kind    TEXT NOT NULL,
    reason  TEXT NOT NULL,
    actor   TEXT NOT NULL,
    signals TEXT
);
CREATE INDEX decisions_by_goal ON decisions (goal);

CREATE TABLE ledger (
    id    INTEGER PRIMARY KEY,
    goal  TEXT NOT NULL,
    call  TEXT NOT NULL,
    time  REAL NOT NULL,
    shell TEXT NOT NULL,
    is_check INTEGER NOT NULL,
    entry TEXT NOT NULL,
    UNIQUE (goal, call)
);
CREATE INDEX ledger_by_goal ON ledger (goal);
CREATE INDEX ledger_checks ON ledger (goal) WHERE is_check;
CREATE INDEX ledger_by_shell ON ledger (shell) WHERE shell != '';

CREATE TABLE test_runs (
    id      INTEGER PRIMARY KEY,
    goal    TEXT NOT NULL,
    command TEXT NOT NULL,
    tree    TEXT NOT NULL,
    place   TEXT NOT NULL,
    passed  INTEGER NOT NULL,
    failed  INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    results BLOB,                        -- Each test's outcome as JSON, through zlib. Old runs keep only their counts.
    UNIQUE (goal, command, tree, place)
);
CREATE TABLE findings (goal TEXT NOT NULL, finding TEXT NOT NULL);
CREATE INDEX findings_by_goal ON findings (goal);
CREATE TABLE by_products (goal TEXT NOT NULL, path BLOB NOT NULL, PRIMARY KEY (goal, path)) WITHOUT ROWID;

CREATE TABLE checkpoints (
    goal   TEXT NOT NULL,
    number INTEGER NOT NULL,
    time   REAL NOT NULL,
    tree   TEXT NOT NULL,
    reason TEXT NOT NULL,
    kind   TEXT NOT NULL,
    PRIMARY KEY (goal, number)
) WITHOUT ROWID;

CREATE TABLE marks (
    id     INTEGER PRIMARY KEY,
    goal   TEXT NOT NULL,
    begins TEXT NOT NULL,
    mark   TEXT NOT NULL
);
CREATE INDEX marks_by_goal ON marks (goal);

CREATE TABLE timeline (
    id     INTEGER PRIMARY KEY,
    goal   TEXT NOT NULL,
    time   REAL NOT NULL,
    pace   TEXT NOT NULL,
    tokens INTEGER NOT NULL
);
CREATE INDEX timeline_by_goal ON timeline (goal);

CREATE TABLE guards (
    host    TEXT PRIMARY KEY,
    pid     INTEGER NOT NULL,
    service INTEGER NOT NULL,
    version TEXT NOT NULL,
    shell   TEXT NOT NULL,
    beat    REAL NOT NULL
);

CREATE TABLE locations (
    directory TEXT PRIMARY KEY,
    host      TEXT NOT NULL,
    options   TEXT NOT NULL              -- From the plugin's entry in OpenCode's config.
);
