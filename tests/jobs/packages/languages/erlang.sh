#!/bin/sh
# Compiles a module that uses the native crypto library, and runs it.
set -eu

export HOME="$PWD" # The emulator does not start without one.
cat >digest.erl <<'EOF'
-module(digest).
-export([main/0]).
main() -> io:format("~s~n", [binary:encode_hex(crypto:hash(sha, "abc"))]).
EOF
./environment/bin/erlc digest.erl
./environment/bin/erl -noshell -s digest main -s init stop
