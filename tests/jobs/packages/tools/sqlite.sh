#!/bin/sh
# Builds a full-text index in a file and searches it.
set -eu

./environment/bin/sqlite3 -bail notes.db <<'EOF'
create virtual table notes using fts5(body, tokenize = porter);
insert into notes values ('packing environments'), ('running jobs');
select highlight(notes, 0, '[', ']') from notes where notes match 'packed';
EOF
