#!/bin/sh
# Runs a script that builds a PHP archive, and then runs the archive.
set -eu

cat >main.php <<'EOF'
<?php
$date = new DateTime("2024-07-01", new DateTimeZone("Europe/Berlin"));
echo json_encode([$date->format("c"), hash("sha1", "abc")]), "\n";
EOF
./environment/bin/php -d phar.readonly=0 <<'EOF'
<?php
$archive = new Phar("main.phar");
$archive->addFile("main.php");
$archive->setDefaultStub("main.php");
EOF
./environment/bin/php main.phar
