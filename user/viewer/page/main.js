// The viewer as a file of its own.

import {embeddedProfile} from '../model/profile.js';
import {startTheme} from './theme.js';
import {Viewer} from './viewer.js';

// user/format/html.c says that the file is truncated unless this script has run.
Object.assign(window, {isWhole: true});

startTheme();
embeddedProfile().then(profile => {
	const viewer = new Viewer(profile, {...document.documentElement.dataset});
	document.body.replaceChildren(viewer.element);
	viewer.render();
}, error => {
	document.body.textContent = `The profile in this file is damaged, so it cannot be shown (${error.message}). Copy or download it again.`;
});
