// For the linter: Chart.js comes first on the page.
declare const Chart: any;
