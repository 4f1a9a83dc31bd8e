project:
  type: website

format:
  html:
    theme: [default, styles.scss]
    include-after-body: narrow.html
    toc: true
    format-links: false
    html-math-method: mathml
    highlight-style: a11y
    code-overflow: wrap
    grid:
      body-width: 1000px
      margin-width: 180px

filters: [links.lua]

website:
  search: true
  page-navigation: true
  sidebar:
    style: docked
    collapse-level: 1

metadata-files: [nbdev.yml, sidebar.yml]
