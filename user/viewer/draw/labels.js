// Fits a frame's name into a box. The package is dropped first, then the class, and the method
// stays. user/format/svg_label.c does the same for the picture that needs no script.

export const LABEL_FONT = '12px system-ui, "Segoe UI", Roboto, Helvetica, Arial, sans-serif';
export const LABEL_PADDING = 4;
export const LEAST_LABEL_WIDTH = 26;

// Each pattern captures the package or namespace, the class, and the method with whatever follows
// it.
const JAVA_NAME = /^((?:[\w$]+[./])*)([\w$]+(?:\.|:\.))([\w$<>]+(?:[(:_].*)?)$/;
// The file counts as part of the class, so that its ".py" is not taken for a method.
const PYTHON_NAME = /^()([^:]*\.py:(?:.*\.)?)([^.]+)$/;
const CPP_NAME = /^((?:\w+::)*)(\w+(?:<.*>)?::)(~?\w.*)$/;

/** The package, class and method; the first two may be empty. @param {string} name */
export function splitName(name) {
	return (PYTHON_NAME.exec(name) ?? JAVA_NAME.exec(name) ?? CPP_NAME.exec(name))?.slice(1) ?? ['', '', name];
}

/** @param {string} name */
export function shortName(name) {
	return splitName(name).slice(1).join('');
}

/** @param {string} name @param {string} kind */
function spellings(name, kind) {
	if (kind === 'class')
		return [name, name.slice(name.lastIndexOf('.') + 1)];
	if (['native', 'kernel', 'marker'].includes(kind) && !name.includes('::'))
		return [name];
	const [qualifier, type, method] = splitName(name);
	return [name, qualifier.replace(/(\w)[\w$]*/g, '$1') + type + method, type + method, method];
}

/** The labels for a run of folded frames, the longest first. @param {{name: string}[]} run of folded frames */
export function runSpellings(run) {
	const [first, last] = [run[0].name, run[run.length - 1].name];
	return [`+ ${run.length} frames: ${first} … ${last}`, `+ ${run.length} frames: ${shortName(first)} … ${shortName(last)}`,
		`+${run.length} ${shortName(first)} …`, `+${run.length} ${splitName(first)[2]}`];
}

export class Labeller {
	constructor() {
		this.context = new OffscreenCanvas(1, 1).getContext('2d');
		if (this.context)
			this.context.font = LABEL_FONT;
		/** @type {Map<string, number>} */
		this.widths = new Map();
	}

	/** Adds up characters, which is much quicker than measuring each text. @param {string} text */
	measure(text) {
		let sum = 0;
		for (const character of text) {
			let width = this.widths.get(character);
			if (width === undefined)
				this.widths.set(character, width = this.context?.measureText(character).width ?? 7);
			sum += width;
		}
		return sum;
	}

	/** @param {{box: {name: string, kind: string}, run: {name: string}[] | null}} cell @param {number} boxWidth */
	fit({box: {name, kind}, run}, boxWidth) {
		if (boxWidth < LEAST_LABEL_WIDTH)
			return '';
		let room = boxWidth - 2 * LABEL_PADDING;
		const choices = run ? runSpellings(run) : spellings(name, kind);
		const whole = choices.find(text => this.measure(text) <= room);
		if (whole !== undefined)
			return whole;
		room -= this.measure('…');
		let start = '';
		for (const character of choices[choices.length - 1]) {
			if ((room -= this.measure(character)) < 0)
				break;
			start += character;
		}
		return start.length > 1 ? `${start}…` : '';
	}
}
