"""The pages' style sheet. Bars and highlights have borders, since a printer drops backgrounds."""

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 66rem; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere }
body:has(.sides) { max-width: 110rem }
h1 { font-size: 1.6rem; margin: .5rem 0 } h2 { font-size: 1.2rem; margin: 1.8rem 0 .5rem }
h3 { font-size: 1rem; margin: 1.2rem 0 .4rem } h2, h3 { break-after: avoid }
a { color: #1c5fa5 } p, summary { margin: .5rem 0 } summary { cursor: pointer }
.quiet { color: #596473 } .lead { font-size: 1.15rem }
nav a { display: inline-block; margin-right: .8rem }
table { border-collapse: collapse; width: 100% } tr, article { break-inside: avoid }
th, td { text-align: left; vertical-align: top; padding: .3rem .9rem .3rem 0;
         border-bottom: 1px solid #dde2e8; white-space: pre-line }
th { overflow-wrap: normal } td { max-width: 36rem }
td summary { margin: 0; white-space: nowrap }
.wide td:first-child { min-width: 9rem } .wide td:has(.short) { white-space: nowrap }
td:has(.bar) { width: 22% } .bar { border-top: 1.1rem solid #2f6fb0 }
.notice { background: #fff4d6; border-left: 4px solid #d99a00; padding: .4rem .7rem }
article { display: grid; grid-template-columns: 1fr 1fr; gap: 0 1.5rem; padding: .4rem 0;
          border-top: 1px solid #dde2e8 }
article p { margin: .2rem 0 }
pre, code, .code, .sides { font: 13px/1.4 ui-monospace, Consolas, monospace; background: #f6f8fa;
                           white-space: pre-wrap; margin: 0 }
code { display: block; padding: .2rem .5rem; margin: .25rem 0; border: 1px solid #dde2e8;
       -webkit-user-select: all; user-select: all }
pre { padding: .6rem } .code { padding: .4rem 0 .4rem 3.6em } li::marker { color: #6e7887 }
.code li { min-height: 1.4em } mark:target { scroll-margin-top: 12rem }
mark { display: block; background: #ffe1dc; color: inherit; min-height: 1.4em;
       border-left: 4px solid #a31d0b; padding-left: .3em }
.code mark:target { outline: 2px solid #a31d0b }
.said { font: 14px/1.4 system-ui, sans-serif; color: #a31d0b; padding: .1rem 0 .3rem }
.sides { table-layout: fixed; margin-bottom: 1rem }
.sides td { border: 0; padding: 0 .3em; white-space: pre-wrap; max-width: none }
.sides th { font: 600 14px/1.4 system-ui, sans-serif; padding: .3em; overflow-wrap: anywhere }
.sides col:nth-child(odd) { width: 3.2em }
.sides td:nth-child(odd) { color: #596473; text-align: right }
.sides mark { background: #fff0b8; border-color: #a87700 }
@media screen and (max-width: 40rem) {
  article { display: block }
  .wide tr:has(th), .wide td:empty { display: none }
  .wide tr { display: block; padding: .4rem 0; border-bottom: 1px solid #dde2e8 }
  .wide td { display: block; border: 0; padding: .05rem 0 } .wide td:has(.bar) { width: auto }
  .wide td[data-label]::before { content: attr(data-label) ": "; color: #596473 }
  pre { white-space: pre; overflow-x: auto }
  pre, .sides { font-size: 11px } .sides col:nth-child(odd) { width: 2.6em }
}
@media print {
  body { font-size: 12px; margin: 0; max-width: none } nav { display: none }
  pre, code, .code, .sides, .said { font-size: 10px } mark { font-weight: bold }
  details::details-content { content-visibility: visible }
}
"""
