#!/bin/bash
# stock_host.sh SCRATCH VENV SAMPLES SCRIPT: run SCRIPT on a throwaway copy of this host, with Debian's own
# Postfix and Dovecot set-up and one user, ann. Start it under unshare, with new mounts, network and PIDs.
set -euo pipefail
[ $$ = 1 ] || { echo "this would change the real host" >&2; exit 1; }
scratch=$1 venv=$2 samples=$3 script=$4

mount -t tmpfs tmpfs "$scratch"
for place in /etc /var /opt /usr/local; do
    mkdir -p "$scratch/upper$place" "$scratch/work$place"
    mount -t overlay overlay -o "lowerdir=$place,upperdir=$scratch/upper$place,workdir=$scratch/work$place" $place
done
for place in /run /home /var/mail; do mount -t tmpfs -o mode=755 tmpfs $place; done
chown :mail /var/mail && chmod 2775 /var/mail
ip link set lo up

useradd --create-home ann
echo ann:test-password | chpasswd
install -o ann -g mail -m 660 "$samples/ham.mbox" /var/mail/ann
install -d -o ann -m 700 /home/ann/mail
install -o ann -m 600 "$samples/spam.mbox" /home/ann/mail/Junk

cp /usr/share/postfix/main.cf.debian /etc/postfix/main.cf
postconf myhostname=mx.example.org mydestination=example.org alias_maps= smtpd_peername_lookup=no
postconf recipient_delimiter=+ maillog_file=/var/log/postfix.log
postfix start
echo "ssl = no" > /etc/dovecot/conf.d/10-ssl.conf  # Its certificate may never have been made.
echo "log_path = /run/dovecot.log" > /etc/dovecot/local.conf
dovecot
ln -s "$venv" /opt/filterd

# No systemd runs here. This starts a unit's command as its user, with its capabilities.
cat > /usr/local/bin/systemctl <<'END'
#!/bin/bash
set -eu
start() {
    value() { sed -n "s/^$1=//p" "/etc/systemd/system/$unit.service"; }
    unit=$1 caps=$(value AmbientCapabilities | tr A-Z a-z | sed s/cap_/+/)
    if [ -n "$(value EnvironmentFile)" ]; then . "$(value EnvironmentFile)"; fi
    cd / && umask 027
    eval setpriv --reuid "$(value User)" --regid "$(value User)" --init-groups --no-new-privs --reset-env \
        --inh-caps "$caps" --ambient-caps "$caps" "$(eval echo "$(value ExecStart)")"
}
case "$*" in
"enable --now filterd "*)
    start filterd &> /run/filterd.log &
    timeout 120 sh -c 'until grep -q "milter on" /run/filterd.log; do sleep 0.1; done' ;;
"restart dovecot") doveadm reload ;;
"start "*) start "$2" ;;
daemon-reload) ;;
*) exit 1 ;;
esac
END
chmod +x /usr/local/bin/systemctl
trap 'tail -n 30 /run/*.log /var/log/postfix.log >&2' EXIT
PATH=/usr/local/bin:/usr/sbin:/usr/bin bash -euo pipefail -c "$script"
