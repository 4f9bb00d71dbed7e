-- Text that users chose is held as bytes, since it may contain NUL. Times are nanoseconds since
-- 1970. A "version" column holds the store's version at the row's last change.

CREATE TABLE store (
    id           TEXT   NOT NULL PRIMARY KEY,
    version      BIGINT NOT NULL,
    last_file_id BIGINT NOT NULL
);

CREATE TABLE tables (
    id            INTEGER NOT NULL PRIMARY KEY,
    name          TEXT    NOT NULL UNIQUE,
    keys_complete BOOLEAN NOT NULL,
    version       BIGINT  NOT NULL
);

INSERT INTO tables VALUES (0, 'logs', TRUE, 0), (1, 'traces', TRUE, 0), (2, 'metrics', TRUE, 0), (3, 'rejected', TRUE, 0);

CREATE TABLE fields (
    table_id INTEGER NOT NULL REFERENCES tables,
    id       INTEGER NOT NULL,
    place    INTEGER NOT NULL,
    kind     INTEGER NOT NULL,
    name     {bytes} NOT NULL,
    service  {bytes} NOT NULL,
    version  BIGINT  NOT NULL,
    PRIMARY KEY (table_id, id)
);

CREATE INDEX fields_by_version ON fields (version);

CREATE TABLE seen_keys (
    table_id INTEGER NOT NULL REFERENCES tables,
    dataset  TEXT    NOT NULL,
    place    INTEGER NOT NULL,
    kind     INTEGER NOT NULL,
    name     {bytes} NOT NULL,
    version  BIGINT  NOT NULL
);

CREATE INDEX seen_keys_by_version ON seen_keys (version);

CREATE TABLE wals (
    stream         INTEGER NOT NULL PRIMARY KEY,
    id             TEXT    NOT NULL UNIQUE,
    node           TEXT    NOT NULL,
    directory      TEXT    NOT NULL,
    flight_address TEXT    NOT NULL,
    state          TEXT    NOT NULL,
    epoch          BIGINT  NOT NULL,
    commits        BIGINT  NOT NULL,
    version        BIGINT  NOT NULL
);

CREATE INDEX wals_by_version ON wals (version);

CREATE TABLE wal_positions (
    stream        INTEGER NOT NULL REFERENCES wals,
    table_id      INTEGER NOT NULL REFERENCES tables,
    next_sequence BIGINT  NOT NULL,
    PRIMARY KEY (stream, table_id)
) {clustered};

CREATE TABLE wal_batches (
    stream       INTEGER NOT NULL REFERENCES wals,
    number       BIGINT  NOT NULL,
    id           TEXT    NOT NULL,
    table_id     INTEGER NOT NULL REFERENCES tables,
    node         TEXT    NOT NULL,
    first_row_id BIGINT  NOT NULL,
    last_row_id  BIGINT  NOT NULL,
    row_count    BIGINT  NOT NULL,
    size         BIGINT  NOT NULL,
    min_time     BIGINT  NOT NULL,
    max_time     BIGINT  NOT NULL,
    PRIMARY KEY (stream, number)
) {clustered};

CREATE TABLE files (
    id         BIGINT  NOT NULL PRIMARY KEY,
    table_id   INTEGER NOT NULL REFERENCES tables,
    dataset    TEXT    NOT NULL,
    path       TEXT    NOT NULL UNIQUE,
    size       BIGINT  NOT NULL,
    row_count  BIGINT  NOT NULL,
    min_time   BIGINT  NOT NULL,
    max_time   BIGINT  NOT NULL,
    min_row_id BIGINT  NOT NULL,
    max_row_id BIGINT  NOT NULL,
    index_path TEXT    NOT NULL,
    index_size BIGINT  NOT NULL,
    version    BIGINT  NOT NULL
);

CREATE INDEX files_by_version ON files (version);

CREATE TABLE file_services (
    file_id   BIGINT  NOT NULL REFERENCES files,
    ordinal   INTEGER NOT NULL,
    service   {bytes} NOT NULL,
    row_count BIGINT  NOT NULL,
    PRIMARY KEY (file_id, ordinal)
) {clustered};

CREATE TABLE file_columns (
    file_id     BIGINT  NOT NULL REFERENCES files,
    field_id    INTEGER NOT NULL,
    value_count BIGINT  NOT NULL,
    nan_count   BIGINT  NOT NULL,
    size        BIGINT  NOT NULL,
    lower_bound {bytes},
    upper_bound {bytes},
    PRIMARY KEY (file_id, field_id)
) {clustered};

CREATE TABLE file_indexes (
    file_id  BIGINT  NOT NULL REFERENCES files,
    field_id INTEGER NOT NULL,
    kind     TEXT    NOT NULL,
    PRIMARY KEY (file_id, field_id, kind)
) {clustered};
