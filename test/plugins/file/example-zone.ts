export const EXAMPLE_ZONE = `$TTL 1h
@ SOA ns hostmaster ( 1 2h 30m 2w 5m )
  NS ns
  NS ns.elsewhere.example.
  MX 10 mail
ns A 192.0.2.53
mail 60 A 192.0.2.25
     IN 1m AAAA 2001:db8::25
Web A 192.0.2.80
    TXT "a;b" plain
www CNAME web
hop CNAME www
dangling CNAME nowhere
away CNAME host.other.test.
lost CNAME none.other.test.
refused CNAME host.example.
child-alias CNAME host.child
wild-alias CNAME a.wild
loop-a CNAME loop-b
loop-b CNAME loop-a
_sip._tcp SRV 0 5 5060 mail
svc HTTPS 1 mail alpn=h2
*.wild A 192.0.2.42
       MX 5 mail
a.empty.wild A 192.0.2.43
*.alias CNAME web
child NS ns.child
      NS ns
      DS 1 15 2 ${'AB'.repeat(32)}
ns.child A 192.0.2.54
old DNAME new
a.new A 192.0.2.44
opaque TYPE65280 \\# 2 abcd
$GENERATE 1-3 node-\${0,2,d} 30 A 192.0.2.\${100}
$ORIGIN sub
$INCLUDE included
`;

export const FILES = {
  zone: EXAMPLE_ZONE,
  included: 'host A 192.0.2.45\n',
  other: '@ 60 SOA ns hostmaster 1 2 3 4 5\nhost 60 A 198.51.100.1\n',
};
