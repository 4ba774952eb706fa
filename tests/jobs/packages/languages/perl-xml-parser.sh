#!/bin/sh
# Parses a document in an encoding whose map is a data file.
set -eu

./environment/bin/perl - <<'EOF'
use XML::Parser;
my $parser = XML::Parser->new(Handlers => {Char => sub { printf "%vx\n", $_[1] }});
$parser->parse(qq{<?xml version="1.0" encoding="ISO-8859-2"?><city>\xa3\xf3d\xbc</city>});
EOF
