#!/bin/sh
# Starts the base's Python with this project. Spark Connect keeps each alias for a whole session, so
# there every version of the project has a new one, and the base's is made from its id.
project=${0%/.envpack/python}
case $project in
  /*) ;;
  *) project=$PWD/$project ;;
esac
read -r id <"$project/.envpack/base-id"
ENVPACK_PROJECT=$project exec "${project%/*}/base-$id/bin/python" "$@"
