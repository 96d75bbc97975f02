// The viewer as a file of its own.

import {embeddedProfile} from '../model/profile.js';
import {startTheme} from './theme.js';
import {Viewer} from './viewer.js';

startTheme();
embeddedProfile().then(profile => {
	const viewer = new Viewer(profile, {...document.documentElement.dataset});
	document.body.replaceChildren(viewer.element);
	viewer.render();
}, error => {
	document.body.textContent = `Cannot read the profile in this file: ${error.message}`;
});
