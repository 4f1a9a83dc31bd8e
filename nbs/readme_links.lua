-- README.md stands one folder above the notebooks, so its links to them need that folder in front.
function Link(link)
  if quarto.doc.is_format("html") or link.target:match("^%a+:") then
    return link
  end
  if link.target:match("%.ipynb$") then
    link.target = "nbs/" .. link.target
    return link
  end
  return link.content -- a link to the rendered site, which the repository does not hold
end
