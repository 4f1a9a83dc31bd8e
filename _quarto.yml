project:
  type: website

format:
  html:
    theme: [default, styles.scss]
    toc: true
    format-links: false
    html-math-method: mathml
    highlight-style: a11y
    code-overflow: scroll
    grid:
      body-width: 950px

filters: [readme_links.lua]

website:
  search: true
  page-navigation: true
  sidebar:
    style: docked
    collapse-level: 1

metadata-files: [nbdev.yml, sidebar.yml]
