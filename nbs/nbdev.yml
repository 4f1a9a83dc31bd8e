project:
  output-dir: _docs

website:
  title: "gan-fraud"
  site-url: "/"
  description: ""
  repo-branch: main
  repo-url: ""

format-links:
  - html
  - format: commonmark
    text: Markdown
