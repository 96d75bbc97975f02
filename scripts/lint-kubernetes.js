// Checks manifests against the schema of Kubernetes's API. Usage: lint-kubernetes.js FILE...

import {readFileSync} from 'node:fs';
import {loadAll} from 'js-yaml';

for (const path of process.argv.slice(2)) {
	for (const manifest of loadAll(readFileSync(path, 'utf8'))) {
		const models = await import(`kubernetes-models/${manifest.apiVersion}/${manifest.kind}`);
		new models[manifest.kind](manifest).validate();
	}
}
