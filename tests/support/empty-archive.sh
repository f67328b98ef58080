#!/usr/bin/env bash
# Stands in for `ar` or Microsoft's `lib` where nothing will be linked: it makes the library an empty file.
for argument; do
    [[ $argument != *.a ]] || touch "${argument#-out:}"
done
