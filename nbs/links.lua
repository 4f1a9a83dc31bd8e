function Link(link)
  -- nbdev's "source" links need a hosted repository, and the pages show the source anyway.
  if link.target:match("^/blob/") then
    return {}
  end
  -- README.md stands one folder above the notebooks.
  if not quarto.doc.is_format("html") and link.target:match("%.ipynb$") then
    link.target = "nbs/" .. link.target
  end
  return link
end
