#!/bin/sh
# Make filterd the last of Postfix's milters, so that it sees what a DKIM verifier wrote.
set -eu
filterd=inet:127.0.0.1:11332
milters=$(postconf -h smtpd_milters)
case $milters in
*"$filterd"*) ;;
*) postconf -e "smtpd_milters = ${milters:+$milters, }$filterd" ;;
esac
postfix reload
