#!/bin/sh
# Synthesizes a tone, encodes it as FLAC and resamples it.
set -eu

./environment/bin/sox -R -n -r 16000 -b 16 tone.flac synth 0.5 sine 440 gain -6
./environment/bin/sox -R tone.flac -r 8000 tone.wav
cksum tone.wav
