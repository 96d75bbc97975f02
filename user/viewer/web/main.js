// The web UI of the agent and the server.

import {decodeProfile} from '../model/profile.js';
import {startTheme} from '../page/theme.js';
import {Viewer} from '../page/viewer.js';

startTheme();
fetch('api/v1/profile?format=viewer&from=-15m').then(reply => reply.blob()).then(decodeProfile).then(profile => {
	const viewer = new Viewer(profile, {});
	document.body.replaceChildren(viewer.element);
	viewer.render();
});
