#!/bin/sh
echo "{{ who }}: $# $2 in ${0%/*} as .${0##*.}"
