#!/bin/sh
# Give a Dovecot 2.3 with no Sieve set-up of its own the files of docs/dovecot.md, and restart it.
set -eu
cd "$(dirname "$0")"
config=/etc/dovecot/conf.d/95-filterd.conf
taken='^ *(mail_access_groups|sieve_(plugins|global_extensions|pipe_bin_dir|before)|imapsieve_\w+) ='
if ! dovecot --version | grep -q '^2\.3\.' || { [ ! -e $config ] && doveconf -n | grep -E "$taken"; }; then
    echo "install.sh: this is no stock Dovecot 2.3. Merge the files as docs/dovecot.md says." >&2
    exit 1
fi
install -D -t /etc/dovecot/filterd/bin filterd-learn
install -m 644 ./*.sieve /etc/dovecot/filterd
install -m 644 dovecot-2.3.conf $config
sievec -c /etc/dovecot/dovecot.conf /etc/dovecot/filterd
systemctl restart dovecot
