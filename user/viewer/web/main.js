// The web UI of the agent and the server.

import {startTheme} from '../page/theme.js';
import {App} from './app.js';

startTheme();
const app = new App();
document.body.replaceChildren(app.element);
app.load();
