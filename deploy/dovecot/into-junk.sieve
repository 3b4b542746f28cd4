require ["copy", "environment", "imap4flags", "imapsieve", "variables", "vnd.dovecot.pipe"];

set "word" "spam";

# A mail program's own rule may be moving what filterd tagged. Unread, that confirms nothing,
# but an earlier move out of Junk no longer stands.
if allof (header :is "X-Spam-Flag" "YES", not hasflag "\\Seen") {
  set "word" "withdraw";
}

if environment :matches "imap.user" "*" {
  pipe :copy "filterd-learn" ["${word}", "${1}"];
}
