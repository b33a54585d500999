# The parts of the report's page. The scripts run as one, and start once all are read.
find_file(JB_CHART_JS chart.min.js PATH_SUFFIXES share/javascript/chart.js
          PATHS ${CMAKE_SYSTEM_PREFIX_PATH} DOC "Chart.js 3, as in libjs-chart.js" REQUIRED)
file(GLOB page_scripts CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.js
     ${CMAKE_CURRENT_LIST_DIR}/sections/*.js)
embed(jb_report_template ${CMAKE_CURRENT_LIST_DIR}/page.html)
embed(jb_report_style ${CMAKE_CURRENT_LIST_DIR}/style.css)
embed(jb_report_scripts ${JB_CHART_JS} ${page_scripts})
