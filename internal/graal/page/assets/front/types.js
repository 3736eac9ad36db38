// This module declares the types of the data that front.go and flame.go write.

/** @typedef {{title: string, time: Entry[], flames: Flame[], findings: Entry[][]}} Front */
/** @typedef {{kind: string, figure: string, text: string, isPath: boolean, links: {fragment: string, text: string}[]}} Entry */
/** @typedef {{tool: string, total: number, frames: FlameFrame[]}} Flame */
/** @typedef {{name: string, label: string, depth: number, start: number, samples: number}} FlameFrame */

export {};
