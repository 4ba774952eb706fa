#!/bin/sh
# Draws text in a font that fontconfig finds, encodes the video and decodes it.
set -eu

./environment/bin/ffmpeg -v error -f lavfi -i testsrc=size=128x64:rate=3:duration=1 \
  -vf drawtext=font=Inconsolata:text=packed -c:v libx264 -threads 1 clip.mp4
./environment/bin/ffprobe -v error -show_entries stream=codec_name,nb_frames -of csv clip.mp4
./environment/bin/ffmpeg -v error -i clip.mp4 -f md5 -
