/** Templates and what they print for `Ab-12.t.test. TXT` under SAMPLE_REGEX. CoreDNS 1.8.4 can run each. */
export const SAMPLE_REGEX = '^(?P<word>[a-z]+)-(?P<number>[0-9]+)(x)?[.]';

export const LANGUAGE_SAMPLES = [
  ['{{ .Name }} {{.Zone}} {{ .Class }} {{ .Type }}', 'ab-12.t.test. t.test. IN TXT'],
  ['{{ .Question.Name }} {{ .Question.Qtype }} {{ $.Question.Qclass }}', 'Ab-12.t.test. 16 1'],
  ['{{ .Remote }} {{ .Message.Id }} {{ .Message.RecursionDesired }}', '127.0.0.1 4660 true'],
  ['{{ (index .Message.Question 0).Name }}', 'Ab-12.t.test.'],
  ['{{ .Match }} {{ len .Match }} {{ index .Match 1 }}', '[ab-12. ab 12 ] 4 ab'],
  ['{{ .Group }}', 'map[0:ab-12. 1:ab 2:12 3: number:12 word:ab]'],
  ['{{ .Group.word }} {{ index .Group `2` }} {{ .Group.none }}|{{ index .Group `none` }}|', 'ab 12 <no value>||'],
  ['a  {{- 1 -}}  b {{-1}} {{/* }} */}}c {{- /* x */ -}} d', 'a1b -1 cd'],
  ["{{ 0x1f }} {{ 0o17 }} {{ 017 }} {{ 1_000 }} {{ 'a' }} {{ true }}", '31 15 15 1000 97 true'],
  ['{{ $x := 1 }}{{ if true }}{{ $x = 2 }}{{ $x := 3 }}{{ $x }}{{ end }}{{ $x }}', '32'],
  ['{{ if eq .Group.word `x` `y` }}1{{ else if eq .Group.word `z` `ab` }}2{{ else }}3{{ end }}', '2'],
  [
    '{{ with index .Match 3 }}{{ . }}{{ else }}none{{ end }} {{ with .Group }}{{ .word }}{{ $.Type }}{{ end }}',
    'none abTXT',
  ],
  ['{{ range $i, $m := slice .Match 1 3 }}{{ $i }}={{ $m }},{{ end }}', '0=ab,1=12,'],
  ['{{ range .Group }}{{ len . }}{{ end }}{{ range slice .Match 4 }}x{{ else }} empty{{ end }}', '622022 empty'],
  ['{{ and 1 0 2 }} {{ or 0 `` `x` }} {{ not .Match }}', '0 x false'],
  ['{{ lt 1 2 }} {{ le 2 2 }} {{ gt `a` `b` }} {{ ge 1 2 }} {{ ne 1 2 }}', 'true true false false true'],
  ['{{ slice .Name 0 2 }} {{ index .Name 0 }} {{ len `é` }}', 'ab 97 2'],
  ['{{ print 1 2 `a` 3 nil }} {{ println 1 `a` | len }}', '1 2a3 <nil> 4'],
  ['{{ .Group.word | printf `%s-%s` `x` | len | printf `%03d` }}', '004'],
  [
    '{{ printf `%5s|%-5s|%.1s|%x|% X|%v|%t|%%` `ab` `ab` `ab` `ab` `ab` .Match true }}',
    '   ab|ab   |a|6162|61 62|[ab-12. ab 12 ]|true|%',
  ],
  [
    '{{ printf `%04x|%#x|%+d|%05d|%b|%o|%c|%3d|%.3d` 255 255 1 -12 5 8 65 7 7 }}',
    '00ff|0xff|+1|-0012|101|10|A|  7|007',
  ],
  ['{{ printf `%[2]s.%[1]s` `a` `b` }} {{ printf `%q` `a` | len }}', 'b.a 3'],
];
