import js from '@eslint/js';

export default [
	js.configs.recommended,
	{
		rules: {
			// tsc checks the viewer's names, and knows the browser's.
			'no-undef': 'off',
			'no-shadow': 'error',
			'no-var': 'error',
			'prefer-const': 'error',
			eqeqeq: 'error',
			// Names are data: they reach a page only as text.
			'no-restricted-properties': ['error',
				...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map(property => ({property}))],
		},
	},
];
