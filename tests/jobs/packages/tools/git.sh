#!/bin/sh
# Makes a repository from the templates and runs helpers from libexec.
set -eu

./environment/bin/git init --quiet --initial-branch main first
ls first/.git/hooks
echo one >first/file
./environment/bin/git -C first add file
./environment/bin/git -C first -c user.name=A -c user.email=a@example.com commit --quiet -m One
./environment/bin/git clone --quiet "file://$PWD/first" second
./environment/bin/git -C second submodule status
./environment/bin/git -C second ls-tree HEAD
