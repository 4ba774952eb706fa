#!/bin/sh
# Formats with ICU's data in a child process, then has npm run a script.
set -eu

cat >main.js <<'EOF'
const { execFileSync } = require("child_process");
const code = "new Intl.DateTimeFormat('de', { month: 'long', timeZone: 'UTC' }).format(0)";
process.stdout.write(execFileSync(process.execPath, ["-p", code]));
EOF
./environment/bin/node main.js
echo '{"scripts": {"start": "node main.js"}}' >package.json
./environment/bin/npm start --silent --offline --no-update-notifier --cache cache
