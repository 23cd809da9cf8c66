// This runs before the page is drawn, so that a chosen theme never flashes the other.
for (const name of ["theme", "diff"]) {
  if (localStorage[name]) document.documentElement.dataset[name] = localStorage[name];
}
