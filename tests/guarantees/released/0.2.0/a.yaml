---
name: a
tags:
- x
- "y"
meta:
  a:
    x:
    - 1.0
    - s
ttl: "1s"
born: "2020-09-13T12:26:40.000000005Z"
detail:
  "@type": "/Missing"
  "@value": "CAE="
friends:
- name: f
  born:
    "@value": "CP+flKWNHQ=="
  "@unknown": KhAKDgoBbhIJEQAAAAAAAPh/oAYH
- ttl:
    "@value": "CAGoBgE="
  detail:
    "@type": "/Created"
    "@value": "CA=="
  "@unknown": "egA="
limit: 1.0
mask: a
value: null
"@unknown": "sgYEa2VwdLoGAggCxQYBAAAAGg93cm9uZyB3aXJlIHR5cGU="
