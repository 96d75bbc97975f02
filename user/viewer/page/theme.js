// Light or dark: the system's choice, until the user makes one.

const STORAGE_KEY = 'smolder-theme';

/** Storage can be forbidden. @param {(storage: Storage) => string | null | void} use */
function withStorage(use) {
	try {
		return use(localStorage);
	} catch {
		return null;
	}
}

/** Canvases redraw on the event `themechange`. @param {string} theme */
function setTheme(theme) {
	document.documentElement.dataset.theme = theme;
	dispatchEvent(new Event('themechange'));
}

export function startTheme() {
	const dark = matchMedia('(prefers-color-scheme: dark)');
	const follow = () =>
		setTheme(withStorage(storage => storage.getItem(STORAGE_KEY)) || (dark.matches ? 'dark' : 'light'));
	dark.addEventListener('change', follow);
	follow();
}

export function toggleTheme() {
	const theme = document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark';
	withStorage(storage => storage.setItem(STORAGE_KEY, theme));
	setTheme(theme);
}
