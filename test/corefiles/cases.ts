// What each Corefile should answer. A key is `NAME TYPE`; a value is the data of the answer's records, or an rcode.
import { hostname } from 'node:os';

export const WEB = 'web.default.svc.cluster.local';

/** The upstream that /etc/resolv.conf names. */
export const UPSTREAM_RECORDS = [
  'www.example.org. 300 IN A 192.0.2.1',
  'www.example.org. 300 IN AAAA 2001:db8::1',
  '1.2.0.192.in-addr.arpa. 300 IN PTR www.example.org.',
  'vm.internal.cloudapp.net. 300 IN A 192.0.2.2',
  'a.b.c.vm.internal.cloudapp.net. 300 IN A 192.0.2.3',
  'vm.reddog.microsoft.com. 300 IN A 192.0.2.4',
];

/** A second upstream, for blocks that name one of their own. For NodeLocal it plays the cluster's DNS. */
export const STUB_ADDRESS = '10.244.0.2';
export const STUB_RECORDS = [
  ...['db.service.consul', 'api.shop.global', 'hello.test', 'git.corp.test'].map(
    (name) => `${name}. 30 IN A 198.51.100.1`,
  ),
  `${WEB}. 30 IN A 10.96.0.20`,
  `_http._tcp.${WEB}. 30 IN SRV 0 100 80 ${WEB}.`,
  `20.0.96.10.in-addr.arpa. 30 IN PTR ${WEB}.`,
  '1.2.0.192.in-addr.arpa. 30 IN PTR www.example.org.',
  '10-244-0-9.default.pod.cluster.local. 30 IN A 10.244.0.9',
];

export const USUAL_ANSWERS = {
  [`${WEB} A`]: ['10.96.0.20'],
  'WeB.DeFaUlT.sVc.ClUsTeR.LoCaL A': ['10.96.0.20'],
  [`_http._tcp.${WEB} SRV`]: [`0 100 80 ${WEB}.`],
  '20.0.96.10.in-addr.arpa PTR': [`${WEB}.`],
  '10-244-0-9.default.pod.cluster.local A': ['10.244.0.9'],
  'absent.default.svc.cluster.local A': 'NXDOMAIN',
  'www.example.org A': ['192.0.2.1'],
  '1.2.0.192.in-addr.arpa PTR': ['www.example.org.'],
  'absent.example.org A': 'NXDOMAIN',
};

export const DISTRIBUTIONS = {
  kubeadm: {},
  minikube: {
    answers: { 'host.minikube.internal A': ['192.168.49.1'] },
    logs: /"A IN host\.minikube\.internal\. udp .* NOERROR/,
  },
  k3s: { answers: { 'gateway A': ['172.18.0.1'], '2.0.18.172.in-addr.arpa PTR': ['node-0.'] } },
  microk8s: {},
  eks: {},
  aks: {
    answers: {
      'vm.internal.cloudapp.net A': ['192.0.2.2'],
      'a.b.c.vm.internal.cloudapp.net A': 'NXDOMAIN',
      'vm.reddog.microsoft.com A': 'NXDOMAIN',
    },
  },
  helm: {},
  rke2: {},
  talos: {},
  openshift: {
    port: 5353,
    answers: { 'hostname.bind TXT CH': [`"${hostname()}"`], 'git.corp.test A': ['198.51.100.1'] },
  },
  kubespray: {},
  gardener: {
    port: 8053,
    answers: {
      [`${WEB}.svc.cluster.local A`]: ['10.96.0.20'],
      [`_http._tcp.${WEB}.svc.cluster.local SRV`]: [`0 100 80 ${WEB}.svc.cluster.local.`],
    },
  },
  nodelocal: { host: '169.254.20.10', http: ['8080/health', '9253/metrics'] },
};

const stubBlock = (key) => `${key} {\n errors\n cache 30\n forward . ${STUB_ADDRESS}\n}\n`;

/**
 * `inside` goes into the first block of `base`, and `after` below it. `resolves` is what getaddrinfo must give, and
 * `owners` lists the answers that don't carry the name that was asked for.
 */
export const SNIPPETS = {
  'stub blocks for Consul, Istio and ingress-dns': {
    after: ['consul', 'global:53', 'test:53'].map(stubBlock).join(''),
    answers: {
      'db.service.consul A': ['198.51.100.1'],
      'api.shop.global A': ['198.51.100.1'],
      'hello.test A': ['198.51.100.1'],
    },
  },
  'names for an ingress': {
    inside: String.raw`
      rewrite name app.example.org ${WEB}
      rewrite name regex (.*)\.auto\.test {1}.default.svc.cluster.local answer auto
      rewrite stop {
        name regex (.*)\.block\.test {1}.default.svc.cluster.local
        answer name (.*)\.default\.svc\.cluster\.local {1}.block.test
      }
      rewrite name substring part.test default.svc.cluster.local answer auto`,
    answers: {
      'ApP.example.org A': ['10.96.0.20'],
      'aPp.example.org A': ['10.96.0.20'],
      'web.auto.test A': ['10.96.0.20'],
      'web.block.test A': ['10.96.0.20'],
      'web.part.test A': ['10.96.0.20'],
      'absent.auto.test A': 'NXDOMAIN',
    },
    resolves: { 'app.example.org': '10.96.0.20', 'web.auto.test': '10.96.0.20', 'web.block.test': '10.96.0.20' },
  },
  'a regex rewrite with no answer clause': {
    inside: String.raw`rewrite name regex (.*)\.bare\.test {1}.default.svc.cluster.local`,
    answers: { 'web.bare.test A': ['10.96.0.20'] },
    owners: { 'web.bare.test': WEB },
    warning: /does not restore the name/,
  },
  'wildcard domains by template, file and hosts': {
    inside: String.raw`
      template IN ANY template.test {
        match "^[a-z]+\.template\.test\.$"
        answer "{{ .Name }} 60 IN A 10.96.0.20"
        fallthrough
      }
      file db.file.test file.test
      hosts {
        10.96.0.22 *.hosts.test
        fallthrough
      }`,
    files: { 'db.file.test': '$TTL 60\n@ SOA ns admin 1 2h 30m 1d 60\n@ NS ns\nns A 10.96.0.10\n* A 10.96.0.21\n' },
    answers: {
      'shop.template.test A': ['10.96.0.20'],
      'a.b.template.test A': 'NXDOMAIN',
      'a.b.file.test A': ['10.96.0.21'],
      'shop.hosts.test A': ['10.96.0.22'],
    },
  },
  'fixed hosts': {
    inside: 'hosts {\n 192.0.2.50 registry.local registry\n fallthrough\n}',
    answers: { 'registry A': ['192.0.2.50'], 'registry.local AAAA': 'NOERROR' },
  },
  'fixed hosts for one zone, with a dummy file name': {
    inside: 'hosts unused.hosts lab.test {\n 192.0.2.51 nas.lab.test\n fallthrough\n}',
    answers: { 'nas.lab.test A': ['192.0.2.51'] },
    warning: /unused\.hosts/,
  },
  'AAAA hidden with NOERROR': {
    inside: 'template ANY AAAA {\n rcode NOERROR\n}',
    answers: { 'www.example.org AAAA': 'NOERROR' },
  },
  'AAAA hidden with NXDOMAIN': {
    inside: 'template ANY AAAA {\n rcode NXDOMAIN\n}',
    answers: { 'www.example.org AAAA': 'NXDOMAIN' },
    warning: /NXDOMAIN/,
  },
  'AAAA rewritten to A': { inside: 'rewrite stop type AAAA A', answers: { 'www.example.org AAAA': ['192.0.2.1'] } },
  'RA set': { inside: 'header {\n response set ra\n}', flags: ['aa', 'rd', 'ra'] },
  'an upstream of its own in an .override file': {
    base: 'eks',
    files: { 'custom/own.override': `forward . ${STUB_ADDRESS}\n` },
    inside: 'import custom/*.override',
    answers: { 'git.corp.test A': ['198.51.100.1'], 'www.example.org A': 'NXDOMAIN' },
  },
  "a second hosts and a second forward beside k3s's own, in .override files": {
    base: 'k3s',
    files: {
      'custom/hosts.override': 'hosts {\n 192.0.2.50 registry.local\n fallthrough\n}\n',
      'custom/forward.override': `forward corp.test ${STUB_ADDRESS}\n`,
    },
    inside: 'import custom/*.override',
    answers: { 'registry.local A': ['192.0.2.50'], 'gateway A': ['172.18.0.1'], 'git.corp.test A': ['198.51.100.1'] },
  },
  'a stub block in a .server file': {
    base: 'aks',
    files: { 'custom/corp.server': stubBlock('corp.test:53') },
    answers: { 'git.corp.test A': ['198.51.100.1'] },
  },
};
