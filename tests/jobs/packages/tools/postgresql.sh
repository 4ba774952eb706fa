#!/bin/sh
# Creates a cluster, and queries it with an extension, a stemmer and a time zone.
set -eu

./environment/bin/initdb --no-sync --no-locale --auth trust --username test data >&2
trap './environment/bin/pg_ctl stop -D data --mode immediate >&2' EXIT
# The socket is abstract because this directory's path may be too long for one.
./environment/bin/pg_ctl start -D data -o "-k @check -c listen_addresses= -c fsync=off" >&2
./environment/bin/psql -X -h @check -U test -v ON_ERROR_STOP=1 postgres <<'EOF'
create extension pg_trgm;
select similarity('packing', 'parking'), to_tsvector('english', 'the packed archives');
select timestamptz '2024-07-01 00:00Z' at time zone 'Europe/Berlin';
EOF
