from django.urls import path

from community.importing import views

urlpatterns = [
    path("me/imports", views.import_list, name="imports"),
    path("me/imports/upload", views.upload_page, name="import_upload"),
    path("me/imports/upload/<uuid:upload_id>", views.preview_page, name="import_preview"),
    path("me/imports/<uuid:import_id>", views.import_page, name="import"),
    path("me/imports/<uuid:import_id>/publish", views.publish, name="publish_import"),
    path("me/imports/<uuid:import_id>/retract", views.retract, name="retract_imported"),
    path("me/imports/<uuid:import_id>/take-back", views.take_back, name="take_back_import"),
]
