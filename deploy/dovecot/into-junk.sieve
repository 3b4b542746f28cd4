require ["copy", "environment", "imap4flags", "imapsieve", "variables", "vnd.dovecot.pipe"];

# A mail program's own rule may be moving what filterd tagged. Unread, that confirms nothing.
if allof (header :is "X-Spam-Flag" "YES", not hasflag "\\Seen") {
  stop;
}

if environment :matches "imap.user" "*" {
  pipe :copy "filterd-learn" ["spam", "${1}"];
}
