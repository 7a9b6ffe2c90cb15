// Light or dark: the system's choice, until the person makes their own.

const THEMES = ["system", "light", "dark"];

export function offerThemes(button) {
  const apply = (theme) => {
    document.documentElement.dataset.theme = theme;
    button.textContent = `Theme: ${theme}`;
  };
  apply(localStorage.getItem("theme") ?? THEMES[0]);
  button.addEventListener("click", () => {
    const next = THEMES[(THEMES.indexOf(document.documentElement.dataset.theme) + 1) % THEMES.length];
    localStorage.setItem("theme", next);
    apply(next);
  });
}
