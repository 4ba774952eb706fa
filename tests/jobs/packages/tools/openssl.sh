#!/bin/sh
# Signs with the default configuration, verifies by the bundle and loads a provider.
set -eu

./environment/bin/openssl req -x509 -newkey ed25519 -noenc -subj /CN=demo -keyout key -out own.pem
./environment/bin/openssl x509 -in own.pem -noout -subject -ext basicConstraints
./environment/bin/openssl x509 -in environment/ssl/cacert.pem -out authority.pem
./environment/bin/openssl verify -no_check_time authority.pem
printf abc | ./environment/bin/openssl dgst -provider legacy -md4
