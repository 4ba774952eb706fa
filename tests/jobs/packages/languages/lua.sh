#!/bin/sh
# Compiles a module to bytecode and loads it.
set -eu

echo 'return function(n) for i = 1, n do coroutine.yield(i * i) end end' >squares.lua
./environment/bin/luac -o squares.luac squares.lua
./environment/bin/lua - <<'EOF'
for square in coroutine.wrap(dofile("squares.luac")), 4 do print(square) end
EOF
